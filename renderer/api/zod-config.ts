import { config } from 'zod';

// Zod's probe for `eval` would be reported as a breach of the content security policy.
config({ jitless: true });
