import json
import os
import secrets
import sys

import ldb
from samba.auth import system_session
from samba.dcerpc import security
from samba.ndr import ndr_unpack
from samba.param import LoadParm
from samba.samdb import SamDB
from samba.sd_utils import SDUtils

MEMBER = "bf9679c0-0de6-11d0-a285-00aa003049e2"
RIGHTS = {
    "GenericAll": "A;;CCDCLCSWRPWPDTLOCRSDRCWDWO;",
    "GenericWrite": "A;;SWWPRC;",
    "WriteDacl": "A;;WD;",
    "WriteOwner": "A;;WO;",
    "ForceChangePassword": "OA;;CR;00299570-246d-11d0-a768-00aa006e0529",
    "SelfMembership": f"OA;;SW;{MEMBER}",
    "AddMember": f"OA;;WP;{MEMBER}",
}

domain = json.loads(os.environ["directory"])["domains"][0]
settings = LoadParm()
settings.load_default()
db = SamDB(session_info=system_session(), lp=settings)


def query(name):
    if name.lower() == domain["name"].lower():
        return "(objectClass=domainDNS)"
    return f"(sAMAccountName={ldb.binary_encode(name)})"


def find(name):
    return next(iter(db.search(db.domain_dn(), expression=query(name), attrs=["objectSid"])), None)


def replace(dn, attribute, values):
    change = ldb.Message(dn)
    change[attribute] = ldb.MessageElement(values, ldb.FLAG_MOD_REPLACE, attribute)
    db.modify(change)


# A range's passwords are weak on purpose, and must still work in a year.
for rule in ("pwdProperties", "minPwdLength", "minPwdAge", "pwdHistoryLength"):
    replace(db.get_default_basedn(), rule, "0")
replace(db.get_default_basedn(), "maxPwdAge", str(-(2**63)))

for user in domain["users"]:
    name = user["name"]
    if find(name) is None:
        db.newuser(name, user.get("password", secrets.token_urlsafe()))
    elif "password" in user:
        db.setpassword(query(name), user["password"])
    if user["spns"]:
        replace(find(name).dn, "servicePrincipalName", user["spns"])

for user in domain["users"]:
    for group in user["groups"]:
        if find(group) is None:
            db.newgroup(group)
        # Everyone is in this one already, and cannot be added again.
        if group.lower() != "domain users":
            db.add_remove_group_members(group, [user["name"]])

for acl in domain["acls"]:
    for name in (acl["principal"], acl["target"]):
        if find(name) is None:
            sys.exit(f'An ACL names "{name}", which is not a user, a group or the domain.')
    holder = ndr_unpack(security.dom_sid, find(acl["principal"])["objectSid"][0])
    SDUtils(db).dacl_add_ace(find(acl["target"]).dn, f"({RIGHTS[acl['right']]};;{holder})")
