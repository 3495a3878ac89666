/* Linked into a program, this closes its memory to other processes of the same user. */
#include <sys/prctl.h>

__attribute__((constructor)) static void become_undumpable(void)
{
	prctl(PR_SET_DUMPABLE, 0);
}
