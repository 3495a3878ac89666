/* A fixed amount of work: `work ROUNDS [PERCENT]`.
 *
 * Of the time, scan() holds about 40%, mix() 30%, pack() 20% and emit() 10%. PERCENT gives mix()
 * that much more to do. No function is a leaf without a frame, so frame pointers miss no caller. */
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline, noipa))
#define UNIT 10000UL

#define scramble(x) ((x) ^ (x) << 13 ^ (x) >> 7 ^ (x) << 17)

/* Like real code, this keeps a core's units busy, so it is much slower beside a busy neighbour. */
static inline __attribute__((always_inline)) void spin(unsigned long steps)
{
	volatile unsigned long in_frame = 88172645463325252UL;
	unsigned long a = in_frame, b = a + 1, c = a + 2, d = a + 3;
	while (steps--) {
		a = scramble(a);
		b = scramble(b);
		c = scramble(c);
		d = scramble(d);
	}
	in_frame = a ^ b ^ c ^ d;
}

FRAME void scan(void)
{
	spin(4 * UNIT);
}

FRAME void mix(long percent)
{
	spin(3 * UNIT * (100 + percent) / 100);
}

FRAME void pack(void)
{
	spin(2 * UNIT);
}

FRAME void emit(void)
{
	spin(UNIT);
}

FRAME void pipeline(long rounds, long percent)
{
	while (rounds--) {
		scan();
		mix(percent);
		pack();
		emit();
	}
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs("usage: work ROUNDS [PERCENT]\n", stderr);
		return 2;
	}
	pipeline(strtol(argv[1], NULL, 10), argc > 2 ? strtol(argv[2], NULL, 10) : 0);
	return 0;
}
