systemctl disable smbd.service nmbd.service winbind.service samba-ad-dc.service
