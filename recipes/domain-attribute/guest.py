import sys

import ldb
from samba.auth import system_session
from samba.param import LoadParm
from samba.samdb import SamDB

account, attribute, value = sys.argv[1:]
print(f"step: set the {attribute} of {account}")
settings = LoadParm()
settings.load_default()
db = SamDB(session_info=system_session(), lp=settings)
found = db.search(db.domain_dn(), expression=f"(sAMAccountName={ldb.binary_encode(account)})")
if not found:
    sys.exit(f'The domain has no "{account}".')
change = ldb.Message(found[0].dn)
change[attribute] = ldb.MessageElement(value, ldb.FLAG_MOD_REPLACE, attribute)
db.modify(change)
