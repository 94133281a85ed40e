description: "`debian-server` with Samba, for a domain's controller and members. Installed and off."
from: debian-server
packages:
  - krb5-user
  - ldap-utils
  - ldb-tools
  - libnss-winbind
  - libpam-winbind
  - samba
  - samba-ad-dc
  - samba-ad-provision
  - samba-dsdb-modules
  - samba-vfs-modules
  - smbclient
  - winbind
