import { z } from 'zod';
import { checkContainers } from './checks/containers.ts';
import { containerSchema } from './container-schema.ts';
import { type Diagnostic, type Finding, hasErrors, toDiagnostics } from './diagnostics.ts';
import { flag, rule } from './fields.ts';
import { pathSchema } from './path-schema.ts';
import type { Range } from './schema.ts';
import { checkStructure, topMapping } from './structure.ts';
import { readYaml, type YamlSource } from './yaml-source.ts';

export const STUDIO_FILE = 'range.studio.yaml';

const version = z.int().check(
  rule((found) => {
    if (found === 1) return undefined;
    const message = `This is version ${found} of ${STUDIO_FILE}, and only version 1 is known.`;
    return { code: 'unsupported-version', message, hint: 'Update Range Studio.' };
  }),
);

const position = z.strictObject({
  x: z.number().describe('Pixels from the left.'),
  y: z.number().describe('Pixels from the top.'),
});

/** What only Range Studio needs to know, kept out of range.yaml so that other tools still read that. */
export const studioFileSchema = z.strictObject({
  version: version.default(1).describe("The version of this file's format."),
  positions: z
    .record(z.string(), position)
    .optional()
    .describe('Where the canvas draws each node.'),
  images: z
    .record(z.string(), z.string())
    .optional()
    .describe('Images to use in place of those named; "*" stands for all.'),
  runtime: z
    .record(z.string(), z.enum(['container', 'vm']))
    .optional()
    .describe('How each guest runs; "*" stands for any other.'),
  build: z
    .strictObject({ egress: flag('Whether guests may reach the outside while they are built.') })
    .optional()
    .describe('Settings for the build.'),
  containers: z
    .record(z.string(), containerSchema)
    .optional()
    .describe('How each container guest starts, beyond what its image says.'),
  path: pathSchema.optional().describe('The attack path that is drawn on the canvas.'),
});

export type StudioFile = z.output<typeof studioFileSchema>;

/** `studio` is undefined when there is an error. Given the range, it checks the guests' names too. */
export function parseStudioFile(
  text: string,
  range?: Range,
): { studio: StudioFile | undefined; issues: Diagnostic[]; source: YamlSource } {
  const source = readYaml(text);
  const findings: Finding[] = [];
  const document = topMapping({ ...source, value: source.value ?? {} }, findings);
  const studio = document && checkStructure(studioFileSchema, document, source, findings);
  if (range && studio?.containers) checkContainers(range, studio.containers, findings);
  const issues = toDiagnostics(findings, source);
  return { studio: hasErrors(findings) ? undefined : studio, issues, source };
}
