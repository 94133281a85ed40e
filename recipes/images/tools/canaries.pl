# Sends canaries through every capture and the exec witness, at its own pace and when asked.
#
# Arguments: the pace in seconds, a prefix, then BRIDGE DEVICE MAC SEGMENT for each segment.
# In:  a nonce to send now, a line each. The first starts the pace; one followed by "last" ends it.
# Out: NONCE UPTIME COUNT..., with the frames that each bridge had passed up just before
use strict;
use warnings;

my ($AF_PACKET, $SOCK_RAW, $SIOCGIFINDEX, $ETHERTYPE) = (17, 3, 0x8933, 0x88b5);
my ($pace, $prefix, @rest) = @ARGV;
$| = 1;
$SIG{CHLD} = 'IGNORE';
socket(my $socket, $AF_PACKET, $SOCK_RAW, 0) or die "socket: $!";
open(my $random, '<', '/dev/urandom') or die "/dev/urandom: $!";

my @segments;
while (my ($bridge, $device, $mac, $name) = splice(@rest, 0, 4)) {
  my $request = pack('Z16 x24', $device);
  ioctl($socket, $SIOCGIFINDEX, $request) or die "$device: $!";
  my $address = pack('S n i x12', $AF_PACKET, $ETHERTYPE, unpack('x16 i', $request));
  # Addressed to its own sender, a frame enters the bridge as a guest's does and leaves by no port.
  push @segments, [$address, pack('H12 H12 n', $mac, $mac, $ETHERTYPE), $name, $bridge];
}

sub lines_of {
  open(my $file, '<', $_[0]) or die "$_[0]: $!";
  return <$file>;
}

sub send_canary {
  my ($nonce) = @_;
  # For the previous program. The witness stops at the last one, and would miss any that it overtook.
  wait;
  my ($uptime) = map { split ' ' } lines_of('/proc/uptime');
  my %received = map { /^\s*(\S+):\s*\d+\s+(\d+)/ } lines_of('/proc/net/dev');
  send($socket, "$_->[1]$prefix$nonce $_->[2]", 0, $_->[0]) for @segments;
  my $pid = fork;
  if (defined $pid && $pid == 0) {
    close $_ for *STDIN, *STDOUT, *STDERR;
    exec { '/bin/true' } "$prefix$nonce" or exit 1;
  }
  print join(' ', $nonce, $uptime, map { $received{ $_->[3] } } @segments), "\n";
}

my ($input, $pause) = ('', undef);
while (1) {
  if (select(my $readable = "\1", undef, undef, $pause) < 1) {
    read($random, my $bytes, 8);
    send_canary(unpack('H*', $bytes));
    next;
  }
  exit unless sysread(STDIN, $input, 4096, length $input);
  $pause = $pace;
  while ($input =~ s/^(\w+)( last)?\n//) {
    my ($nonce, $is_last) = ($1, $2);
    send_canary($nonce);
    exit if $is_last;
  }
}
