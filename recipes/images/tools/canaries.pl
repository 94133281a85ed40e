# Sends a canary through every capture and the exec witness for each nonce on stdin, and echoes it
# with each bridge's count of frames.
# Arguments: how long a canary process lives, a prefix, then BRIDGE DEVICE MAC SEGMENT for each segment.
use strict;
use warnings;

my ($AF_PACKET, $SOCK_RAW, $SIOCGIFINDEX, $ETHERTYPE) = (17, 3, 0x8933, 0x88b5);
my ($lifetime, $prefix, @rest) = @ARGV;
$| = 1;
$SIG{CHLD} = 'IGNORE';
socket(my $socket, $AF_PACKET, $SOCK_RAW, 0) or die "socket: $!";

my @segments;
while (my ($bridge, $device, $mac, $name) = splice(@rest, 0, 4)) {
  my $request = pack('Z16 x24', $device);
  ioctl($socket, $SIOCGIFINDEX, $request) or die "$device: $!";
  my $address = pack('S n i x12', $AF_PACKET, $ETHERTYPE, unpack('x16 i', $request));
  # Addressed to its own sender, a frame enters the bridge as a guest's does and leaves by no port.
  push @segments, [$address, pack('H12 H12 n', $mac, $mac, $ETHERTYPE), $name, $bridge];
}

while (my $nonce = <STDIN>) {
  chomp $nonce;
  open(my $devices, '<', '/proc/net/dev') or die "/proc/net/dev: $!";
  my %received = map { /^\s*(\S+):\s*\d+\s+(\d+)/ } <$devices>;
  send($socket, "$_->[1]$prefix$nonce $_->[2]", 0, $_->[0]) for @segments;
  my $pid = fork;
  if (defined $pid && $pid == 0) {
    close $_ for *STDIN, *STDOUT, *STDERR;
    exec { '/bin/sleep' } "$prefix$nonce", $lifetime or exit 1;
  }
  print join(' ', $nonce, map { $received{ $_->[3] } } @segments), "\n";
}
