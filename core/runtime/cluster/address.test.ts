import { expect, test } from 'vitest';
import { parseClusterAddress } from './address.ts';

test.each(['lab', 'arn:aws:eks:eu-west-1:000000000000:cluster/lab', 'admin@my lab'])(
  'a context may be named %s',
  (context) => {
    expect(parseClusterAddress(`k8s://${context}/ranges`)).toEqual({
      context,
      namespace: 'ranges',
    });
  },
);

test.each(['k8s://lab', 'k8s:///ranges', 'k8s://lab/Ranges', 'k8s://lab/..'])(
  '%s is refused',
  (address) => {
    expect(() => parseClusterAddress(address)).toThrow('not the address of a cluster');
  },
);
