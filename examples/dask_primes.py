"""Count primes on a Dask cluster: `python dask_primes.py [LIMIT]`.

The jitted function is sent like any other. Each worker compiles it for its own CPU, and with `cache=True`
workers that share a disk share the result.
"""

import sys

from dask.distributed import Client, LocalCluster

import jitney


def is_prime(n):
    divisor = 2
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 1
    return n > 1


@jitney.jit(cache=True, nogil=True)
def count_primes(start, stop):
    count = 0
    for n in range(start, stop):
        count += is_prime(n)
    return count


def main():
    limit = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
    edges = [limit * part // 16 for part in range(17)]
    with LocalCluster(n_workers=2, dashboard_address=None) as cluster, Client(cluster) as client:
        counts = client.gather(client.map(count_primes, edges[:-1], edges[1:]))
    print(f"{sum(counts)} primes below {limit}")


if __name__ == "__main__":
    main()
