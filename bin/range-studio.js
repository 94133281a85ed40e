#!/usr/bin/env node
import { existsSync } from 'node:fs';
import module from 'node:module';
import { fileURLToPath } from 'node:url';

const cli = fileURLToPath(new URL('../dist/node/cli.cjs', import.meta.url));

// A fresh checkout sets itself up on first use.
if (!existsSync(cli)) (await import('../scripts/setup/project.js')).setUpProject();
module.enableCompileCache?.();
module.createRequire(import.meta.url)(cli);
