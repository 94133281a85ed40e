#!/usr/bin/perl
# The agent's login shell: leaves the kit for the guest, becomes a user and runs a program.
#   -c 'stdin LENGTH' | -c 'hex REQUEST' | -c 'witness ARGUMENT...' | -c connector
# A request is counted strings: user, folder, the number of variables, each NAME=VALUE, then argv.
# It loads no module, since it starts every command and emulation makes each load slow.
my ($SETSID, $SETNS, $MOUNT_NAMESPACE) = (112, 308, 0x20000);
my ($form, @values) = split ' ', $ARGV[1];
exec '/usr/bin/perl', "/boot/$form.pl", @values if $form eq 'witness' || $form eq 'connector';
my ($value) = @values;

my $request = $form eq 'hex' ? pack('H*', $value) : '';
while ($form eq 'stdin' && length $request < $value) {
  sysread(STDIN, $request, $value - length $request, length $request) or exit 125;
}
my ($user, $folder, $count, @argv) = unpack '(N/a)*', $request;
my @variables = splice @argv, 0, $count;

if (open my $score, '>', '/proc/self/oom_score_adj') { print $score 0 }
open(my $mounts, '<', '/proc/1/ns/mnt') or die "The guest's mounts cannot be found: $!\n";
syscall($SETNS, fileno $mounts, $MOUNT_NAMESPACE) == 0 or die "The guest cannot be entered: $!\n";
syscall($SETSID);

sub table {
  open(my $file, '<', $_[0]) or return;
  return map { chomp; [split /:/] } <$file>;
}

sub entry {
  my ($name, @rows) = @_;
  return (grep { $_->[0] eq $name || $_->[2] eq $name } @rows)[0];
}

my ($name, $group) = split /:/, $user;
my @groups = table('/etc/group');
my $account = entry($name, table('/etc/passwd')) // ($name =~ /^\d+\z/ && ['', '', $name, 0, '', '/']);
$account or die "unable to find user $name\n";
my ($login, undef, $uid, $gid, undef, $home) = @$account;
my @more = map { $_->[2] } grep { grep { $_ eq $login } split /,/, $_->[3] } @groups;
if (length $group) {
  ($gid, @more) = $group =~ /^\d+\z/ ? $group : (entry($group, @groups) // die "unable to find group $group\n")->[2];
}
# As an engine does, so that the user can open /dev/stdout and its like.
chown $uid, -1, $_ for \*STDIN, \*STDOUT, \*STDERR;
$) = "$gid $gid @more";
$( = $gid;
($<, $>) = ($uid, $uid);
$< == $uid && $> == $uid or die "The user $name cannot be become: $!\n";

%ENV = (HOME => $home, map { split /=/, $_, 2 } @variables);
$SIG{$_} = 'DEFAULT' for qw(HUP INT QUIT PIPE);
umask 022;
chdir $folder;
exec { $argv[0] } @argv;
die "$argv[0]: $!\n";
