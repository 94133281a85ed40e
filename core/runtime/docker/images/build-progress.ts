/** Reads what the engine says while it builds a Dockerfile. */
import { createInterface } from 'node:readline';
import protobuf from 'protobufjs/minimal.js';
import type { Dockerfile } from '../../images/dockerfile.ts';

interface Update {
  id?: string;
  /** BuildKit's progress, a `StatusResponse` in base64. */
  aux?: unknown;
  /** The classic builder's. */
  stream?: string;
  error?: string;
  errorDetail?: { message?: string };
}

export interface BuildFailure {
  message: string;
  line: number | undefined;
}

// Field numbers of BuildKit's control API.
const STATUS = { vertex: 1, log: 3 };
const VERTEX = { name: 3, started: 5, error: 7 };
const LOG_TEXT = 4;
const LENGTH_DELIMITED = 2;
/** The instructions that BuildKit numbers. */
const NUMBERED = ['FROM', 'RUN', 'COPY', 'ADD', 'WORKDIR'];

/** The strings and messages within a protocol buffer, in order. */
function fieldsOf(message: Uint8Array): [number, Buffer][] {
  const reader = protobuf.Reader.create(message);
  const fields: [number, Buffer][] = [];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if ((tag & 7) === LENGTH_DELIMITED) fields.push([tag >>> 3, Buffer.from(reader.bytes())]);
    else reader.skipType(tag & 7);
  }
  return fields;
}

/**
 * BuildKit says `[builder 2/4] RUN …`, and the classic builder `Step 2/7 : RUN …`. Both are counted
 * from the end, since the start may hold steps that the stage does not, or leave its FROM out.
 */
function lineOfStep({ stages }: Dockerfile, title: string): number | undefined {
  const [, classic, name, number, count] =
    /^(?:(Step )|\[(?:(\S+) )?) *(\d+)\/(\d+)/.exec(title) ?? [];
  const stage = stages.find((one) => one.name === name) ?? stages[0];
  const steps = classic
    ? stages.flatMap((one) => one.steps)
    : stage?.steps.filter(({ keyword }) => NUMBERED.includes(keyword));
  const step = steps?.at(Number(number) - Number(count) - 1);
  return step && title.toUpperCase().includes(` ${step.keyword} `) ? step.line : undefined;
}

/** Passes the log on until the build ends. Returns why it failed, if it did. */
export async function followBuild(
  progress: NodeJS.ReadableStream,
  dockerfile: Dockerfile,
  log: (text: string) => void,
): Promise<BuildFailure | undefined> {
  const announced = new Set<string>();
  let suspect: string | undefined;
  const readStatus = (status: Buffer): void => {
    for (const [field, bytes] of fieldsOf(status)) {
      const inner = new Map(fieldsOf(bytes));
      if (field === STATUS.log) log(inner.get(LOG_TEXT)?.toString() ?? '');
      if (field !== STATUS.vertex) continue;
      const title = inner.get(VERTEX.name)?.toString() ?? '';
      const error = inner.get(VERTEX.error)?.toString();
      if (error && !/context canceled/.test(error)) suspect ??= title;
      if (!inner.has(VERTEX.started) || announced.has(title) || !/^\[.*\d\]/.test(title)) continue;
      announced.add(title);
      log(`${title}\n`);
    }
  };
  for await (const line of createInterface({ input: progress })) {
    if (!line.trim()) continue;
    const { id, aux, stream, error, errorDetail }: Update = JSON.parse(line);
    if (id === 'moby.buildkit.trace') readStatus(Buffer.from(String(aux), 'base64'));
    if (stream?.startsWith('Step ')) suspect = stream;
    if (stream) log(stream);
    const message = errorDetail?.message ?? error;
    if (message) return { message, line: suspect ? lineOfStep(dockerfile, suspect) : undefined };
  }
  return undefined;
}
