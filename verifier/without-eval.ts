/** Imported before any schema is made. The page forbids `eval`, and Firefox complains even of a try. */
import { config } from 'zod';

config({ jitless: true });
