import { FakeRuntime } from './testing/fake-runtime.ts';
import { runtimeContract } from './testing/runtime-contract.ts';

runtimeContract(async () => new FakeRuntime());
