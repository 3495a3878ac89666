// Spends SECONDS in main.main;main.outer, half of it in main.inner and half in C's burn_in_c.
package main

/*
#include <time.h>

__attribute__((noinline)) static unsigned long burn_in_c(unsigned long x)
{
	for (int i = 0; i < 2000000; i++) {
		x ^= x << 13;
		x ^= x >> 7;
	}
	return x;
}
*/
import "C"

import (
	"os"
	"strconv"
)

//go:noinline
func inner(x uint64) uint64 {
	for i := 0; i < 2000000; i++ {
		x ^= x << 13
		x ^= x >> 7
	}
	return x
}

//go:noinline
func outer(seconds float64) (x uint64) {
	for float64(C.clock()) < seconds*1e6 {
		x = inner(x + 1)
		x = uint64(C.burn_in_c(C.ulong(x)))
	}
	return x
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	outer(seconds)
}
