/**
 * Checks the text of a range's files in three passes: YAML syntax (yaml-source.ts), structure
 * (schema.ts, structure.ts), then what the parts say of each other (checks/). Each problem is a
 * diagnostic with a line and a fix.
 */
import type { Challenge } from './challenges-schema.ts';
import { checkAddresses } from './checks/addresses.ts';
import { checkChallengeIds, checkGoalReferences } from './checks/challenges.ts';
import { checkDirectory, checkServices, checkTelemetry } from './checks/content.ts';
import { CheckContext } from './checks/context.ts';
import { checkDns } from './checks/dns.ts';
import { checkHardware, checkOpaqueGuests } from './checks/machines.ts';
import { checkNames } from './checks/names.ts';
import { checkAttacker, checkGateways, checkRouters } from './checks/routing.ts';
import { type Collector, checkCollectors, collectorsSchema } from './collectors.ts';
import { checkChallengeStructure } from './custom-goals.ts';
import { type Diagnostic, type Finding, hasErrors, toDiagnostics } from './diagnostics.ts';
import { type Range, rangeSchema } from './schema.ts';
import { checkStructure, topMapping } from './structure.ts';
import { substituteVariables } from './variables.ts';
import { readYaml, type YamlSource } from './yaml-source.ts';

export interface Validation {
  /** Errors and warnings, by position. */
  issues: Diagnostic[];
  /** False when an earlier pass failed, so that cross-references were not checked. */
  semanticChecked: boolean;
}

export interface RangeValidation extends Validation {
  /** Undefined when there is any error. */
  range: Range | undefined;
  /** Present once the structure is right, even with broken references. It cannot be planned. */
  draft: Range | undefined;
  /** Finds the text behind any part of the range. */
  source: YamlSource;
}

const CROSS_REFERENCE_CHECKS = [
  checkNames,
  checkAddresses,
  checkGateways,
  checkRouters,
  checkAttacker,
  checkDns,
  checkServices,
  checkTelemetry,
  checkDirectory,
  checkOpaqueGuests,
  checkHardware,
];

/** Syntax, variables, structure, cross-references. A pass reports all it finds, then stops the rest. */
export function validateRange(text: string): RangeValidation {
  const source = readYaml(text);
  const findings: Finding[] = [];
  const written = topMapping(source, findings);
  const document = written && substituteVariables(written, findings);
  const draft =
    document && !hasErrors(findings)
      ? checkStructure(rangeSchema, document, source, findings)
      : undefined;
  if (draft) {
    const context = new CheckContext(draft, findings);
    for (const check of CROSS_REFERENCE_CHECKS) check(context);
  }
  return {
    range: hasErrors(findings) ? undefined : draft,
    draft,
    source,
    issues: toDiagnostics(findings, source),
    semanticChecked: draft !== undefined,
  };
}

const RANGE_INVALID: Finding = {
  code: 'range-invalid',
  loc: [],
  message: 'range.yaml has errors, so this file was not checked against it.',
  hint: 'Fix range.yaml first.',
};

/**
 * Checks challenges.yaml. `range` is undefined when range.yaml itself is invalid. `customTypes`
 * names the modules in `goals/`, none of which is run here.
 */
export function validateChallenges(
  text: string,
  range: Range | undefined,
  customTypes: string[] = [],
): Validation & { challenges: Challenge[] | undefined } {
  const source = readYaml(text);
  const findings: Finding[] = [];
  const document = topMapping(source, findings);
  const challenges = document && checkChallengeStructure(document, customTypes, source, findings);
  if (challenges && range) {
    const context = new CheckContext(range, findings);
    checkChallengeIds(challenges, context);
    checkGoalReferences(challenges, context);
  } else if (challenges) findings.push(RANGE_INVALID);
  return {
    challenges: hasErrors(findings) ? undefined : challenges,
    issues: toDiagnostics(findings, source),
    semanticChecked: challenges !== undefined && range !== undefined,
  };
}

/** Checks collectors.yaml. `range` is undefined when range.yaml itself is invalid. */
export function validateCollectors(
  text: string,
  range: Range | undefined,
): Validation & { collectors: Collector[] | undefined } {
  const source = readYaml(text);
  const findings: Finding[] = [];
  const document = topMapping(source, findings);
  const collectors =
    document && checkStructure(collectorsSchema, document, source, findings)?.collectors;
  if (collectors && range) checkCollectors(collectors, new CheckContext(range, findings));
  else if (collectors) findings.push(RANGE_INVALID);
  return {
    collectors: hasErrors(findings) ? undefined : collectors,
    issues: toDiagnostics(findings, source),
    semanticChecked: collectors !== undefined && range !== undefined,
  };
}
