# Reports every execve in the containers named on stdin, from the kernel's process connector.
# It hears the whole machine, and prints nothing about a process that is not in one of them.
#
# In:  a line of container ids, which are numbered from 1 across lines.
# Out: ready | unsupported ERRNO TEXT | watching NUMBER... | loss
#      exec NUMBER NANOSECONDS PID PPID UID INNER_PID COMM_HEX ARGV_HEX, with - for unknown
use strict;
use warnings;
use POSIX ();

my ($AF_NETLINK, $SOCK_DGRAM, $CONNECTOR, $SOL_SOCKET, $SO_RCVBUFFORCE) = (16, 2, 11, 1, 33);
my ($DONTWAIT, $ENOBUFS, $EPROTONOSUPPORT, $NOBODY) = (0x40, 105, 93, 65534);
my ($FORK, $EXEC, $SETSID, $LISTEN, $IGNORE) = (1, 2, 0x80, 1, 2);
my ($ARGV_BYTES, $MAX_PENDING) = (2049, 4096);

my (%numbers, %unsettled, @pending);
# By pid. An owner is a container's number, doubled, plus one once the process is inside it: until
# then it is the engine's own, on its way in. Descent places a process that is gone before we look.
my ($owners, $parents) = ('', '');
$| = 1;

sub slurp {
  my ($pid, $name, $bytes) = @_;
  open(my $file, '<', "/proc/$pid/$name") or return '';
  sysread($file, my $text, $bytes // 16384);
  return $text // '';
}

sub container_of {
  my ($number) = grep { $_ } map { $numbers{$_} } slurp($_[0], 'cgroup') =~ /([0-9a-f]{64})/g;
  return $number // 0;
}

sub inner_pid { return $_[0] =~ /^NSpid:\s+\d+\s+(\d+)/m ? $1 : undef }

sub scan {
  my %found;
  opendir(my $proc, '/proc') or die "/proc: $!";
  for my $pid (grep { /^\d+$/ } readdir $proc) {
    my $number = container_of($pid) or next;
    my $status = slurp($pid, 'status');
    my ($parent) = $status =~ /^PPid:\s+(\d+)/m;
    next unless $parent && inner_pid($status);
    $found{$number} = 1;
    vec($owners, $pid, 32) = 2 * $number + 1;
    vec($parents, $pid, 32) = $parent;
    next if container_of($parent);
    # The container's own shim starts every process that the engine puts into it.
    my $is_shim = grep { ($numbers{$_} // 0) == $number } slurp($parent, 'cmdline') =~ /([0-9a-f]{64})/g;
    vec($owners, $parent, 32) = 2 * $number if $is_shim;
  }
  return keys %found;
}

# What was read for an exec is of a later program, or another process, if its pid has moved on since.
sub distrust {
  my $event = delete $unsettled{ $_[0] } or return;
  @$event[4 .. 7] = ();
}

sub witness {
  my ($pid, $time) = @_;
  distrust($pid);
  my $owner = vec($owners, $pid, 32);
  my $number = $owner & 1 ? $owner >> 1 : container_of($pid) or return;
  my $argv = slurp($pid, 'cmdline', $ARGV_BYTES);
  my $status = slurp($pid, 'status');
  my $inner = inner_pid($status);
  # The runtime joins a container's cgroup before its namespaces.
  return unless $inner || $owner & 1 && $status !~ /^NSpid:\s+[1-9]/m;
  vec($owners, $pid, 32) = 2 * $number + 1;
  my $parent = vec($parents, $pid, 32);
  my ($uid) = $status =~ /^Uid:\s+(\d+)/m;
  my ($comm) = $status =~ /^Name:\t(.*)/m;
  my $known_parent = vec($owners, $parent, 32) == 2 * $number + 1 ? $parent : undef;
  my @texts = map { length($_ // '') ? unpack('H*', $_) : undef } $comm, $argv;
  push @pending, $unsettled{$pid} = [$number, $time, $pid, $known_parent, $uid, $inner, @texts];
}

sub report {
  print map { join(' ', 'exec', map { $_ // '-' } @$_[0 .. 7]) . "\n" } splice @pending;
  %unsettled = ();
}

sub drain {
  my ($socket) = @_;
  while (@pending < $MAX_PENDING) {
    my $sender = recv($socket, my $message, 256, $DONTWAIT);
    if (!defined $sender) {
      return report() if $! != $ENOBUFS;
      distrust($_) for keys %unsettled;
      1 while defined recv($socket, $message, 256, $DONTWAIT);
      $owners = '';
      scan();
      print "loss\n";
      next;
    }
    next if length $message < 68 || unpack('x4 L', $sender) != 0;
    my ($what, $time, undef, $pid, $thread, $child) = unpack('x36 L x4 Q L4', $message);
    if ($what == $FORK && $thread == $child) {
      distrust($child);
      vec($owners, $child, 32) = vec($owners, $pid, 32);
      vec($parents, $child, 32) = $pid;
    } elsif ($what == $SETSID && vec($owners, $pid, 32)) {
      vec($owners, $pid, 32) |= 1;
    } elsif ($what == $EXEC) {
      witness($pid, $time);
    }
  }
  distrust($_) for keys %unsettled;
  report();
}

sub unsupported {
  print "unsupported @_\n";
  exit 0;
}

sub subscribe {
  my ($socket, $operation) = @_;
  my $request = pack('L S S L L  L L L L S S  L', 40, 3, 0, 0, 0, 1, 1, 0, 0, 4, 0, $operation);
  return send($socket, $request, 0, pack('S x2 L L', $AF_NETLINK, 0, 0));
}

my $socket;
if (!socket($socket, $AF_NETLINK, $SOCK_DGRAM, $CONNECTOR)) {
  unsupported($! + 0, 'the kernel has no connector') if $! == $EPROTONOSUPPORT;
  die "The process connector cannot be opened: $!\n";
}
my $connectors = slurp('net', 'connector');
unsupported('-', 'the kernel has no process events') if $connectors && $connectors !~ /cn_proc/;
setsockopt($socket, $SOL_SOCKET, $SO_RCVBUFFORCE, 16 << 20);
bind($socket, pack('S x2 L L', $AF_NETLINK, 0, 1)) && subscribe($socket, $LISTEN)
  or die "The process connector cannot be reached from the engine's namespaces: $!\n";
# A short-lived process has an argv only until it exits.
setpriority(0, 0, -20);
POSIX::setuid($NOBODY) or die "setuid: $!\n";
print "ready\n";

my ($watched, $input) = ('', '');
vec($watched, $_, 1) = 1 for 0, fileno $socket;
while (1) {
  select(my $readable = $watched, undef, undef, undef);
  drain($socket);
  next unless vec($readable, 0, 1);
  last unless sysread(STDIN, $input, 65536, length $input);
  while ($input =~ s/^(.*)\n//) {
    for my $id (split ' ', $1) {
      my $next = 1 + keys %numbers;
      $numbers{$id} //= $next;
    }
    print join(' ', 'watching', scan()), "\n";
  }
}
subscribe($socket, $IGNORE);
