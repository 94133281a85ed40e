import { connectRuntime } from './connect-runtime.ts';
import { runtimeContract } from './testing/runtime-contract.ts';

runtimeContract(connectRuntime);
