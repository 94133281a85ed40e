/** Whether a signer's certificate leads to a trusted root. */
import { type Certificate, CertificateChainValidationEngine } from 'pkijs';

/**
 * Each certificate's issuer on a shortest way to a root. The library's own search starts from the
 * signer: it gives up at the first dead end, which a cross-signed root is, and never leaves a circle.
 */
async function issuersOf(
  certificates: Certificate[],
  roots: Certificate[],
): Promise<Map<Certificate, Certificate>> {
  const issuers = new Map<Certificate, Certificate>();
  const reached = [...roots];
  for (const issuer of reached) {
    for (const one of certificates) {
      if (issuers.has(one) || !one.issuer.isEqual(issuer.subject)) continue;
      if (!(await one.verify(issuer).catch(() => false))) continue;
      issuers.set(one, issuer);
      reached.push(one);
    }
  }
  return issuers;
}

/** Certificates are held to the token's own time, so that a timestamp outlives them. */
export async function leadsToRoot(
  signer: Certificate,
  { sent, roots, checkDate }: { sent: Certificate[]; roots: Certificate[]; checkDate: Date },
): Promise<boolean> {
  const isCurrent = ({ notBefore, notAfter }: Certificate): boolean =>
    notBefore.value <= checkDate && checkDate <= notAfter.value;
  const issuers = await issuersOf(sent.filter(isCurrent), roots.filter(isCurrent));
  const above: Certificate[] = [];
  for (let one = issuers.get(signer); one; one = issuers.get(one)) above.push(one);
  if (above.length === 0) return false;
  const engine = new CertificateChainValidationEngine({
    trustedCerts: above.slice(-1),
    certs: [signer],
    checkDate,
    findIssuer: async (one) => [issuers.get(one) ?? []].flat(),
  });
  return (await engine.verify()).result;
}
