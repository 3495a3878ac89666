/* A library whose work() calls a function that is named with -DNAME=. */
static volatile unsigned long sink;

__attribute__((noinline)) static void NAME(void)
{
	for (int i = 0; i < 200000; i++)
		sink += i;
}

void work(void)
{
	NAME();
	sink++;
}
