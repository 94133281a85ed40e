/** What drawn and generated ranges name things after. */

const words = (text: string): string[] => text.trim().split(/\s+/);

export const SURNAMES = words(`
  abara adler alvarez bakker banerjee bianchi brandt castillo chen costa dahl demir dubois eriksen
  farouk fischer fontaine garcia gupta haddad hayashi horvat ibrahim ivanova jansen jensen kamau
  kaplan keller kowalski larsen lindqvist mbeki medina moreau murphy nakamura nguyen novak okafor
  olsen ortiz patel petrov quinn rahman reyes rossi santos sato schultz silva tanaka torres varga
  vogel walsh weber yilmaz zhang`);

export const INITIALS = [...'abcdefghijklmnoprstvw'];

/** Each is in John the Ripper's password.lst, which the attack box has. */
export const WEAK_PASSWORDS = words(`
  sunshine welcome dragon monkey shadow letmein trustno1 baseball football princess summer winter
  chelsea diamond freedom mustang pepper ranger silver tigger orange purple coffee cookie flower
  guitar hockey maverick phoenix rainbow snoopy soccer starwars thunder wizard yellow banana`);

export const PASSWORD_WORDS = words(`
  amber anchor aspen basalt birch bramble canvas cedar cinder cobalt copper coral delta ember fable
  fennel fjord garnet glacier harbour hazel heron indigo ivory juniper kestrel lantern linen maple
  marble meadow nickel nutmeg onyx orchard otter pebble pewter quartz quill raven saffron sorrel
  spruce tundra umber velvet walnut willow zephyr`);

/** The business of a company, as its folders, shares and databases are called. */
export const TOPICS = words(`
  accounts assets audits billing bookings budgets catalogue claims contracts customers deliveries
  dispatch enquiries estimates expenses fleet forecasts inventory invoices leases ledger licences
  marketing onboarding orders payroll permits planning pricing projects purchasing quotes refunds
  renewals reports returns rosters royalties shipping suppliers surveys tenders timesheets training
  vendors warranty`);

export const PLACE_STARTS = words(`
  Alder Ash Birch Black Bright Cold Crane Elm Fair Fern Glen Green Hart Hazel High Holm Iron Lark
  Marsh Mill Oak Red Rook Rush Salt Silver Stone Thorn West Wren`);

export const PLACE_ENDS = words(
  'bank bourne bridge brook combe dale field ford gate haven hurst mere ridge wick',
);

export const TRADES = words(`
  Brewing Ceramics Couriers Dairy Engineering Ferries Foods Freight Furniture Instruments Insurance
  Marine Optics Packaging Printing Surveying Textiles Timber Travel Water`);

export const OUTER_SEGMENTS = words('dmz edge perimeter public frontnet outer');
export const INNER_SEGMENTS = words(
  'office servers backend finance ops lab depot branch core staff',
);
export const ROUTERS = words('firewall gateway fw border core-fw');

/** Hostnames that suit a server's port. */
export const HOSTNAMES: Record<number, string[]> = {
  22: words('jump build app ops admin tools batch dev worker deploy'),
  80: words('www web portal shop intranet wiki status helpdesk'),
  445: words('fs files shares nas docs'),
  873: words('backup mirror sync archive store'),
  5432: words('db pg sql erp crm warehouse'),
  6379: words('cache redis queue sessions'),
};
