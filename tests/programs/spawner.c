/* `spawner COUNT` starts threads one by one. After SIGUSR1, each takes exactly one page fault in
 * touch_page(), so a profile of page faults shows any thread that was missed or counted twice. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_barrier_t go;

__attribute__((noinline, noipa)) static void touch_page(volatile char *page)
{
	*page = 1;
}

static void *work(void *unused)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_barrier_wait(&go);
	touch_page(page);
	return NULL;
}

int main(int argc, char **argv)
{
	unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
	pthread_t *threads = calloc(count, sizeof *threads);
	sigset_t start;
	sigemptyset(&start);
	sigaddset(&start, SIGUSR1);
	sigprocmask(SIG_BLOCK, &start, NULL);
	pthread_barrier_init(&go, NULL, count + 1);
	touch_page(&(char){0}); /* so that its own code causes no fault later */

	for (unsigned i = 0; i < count; i++) {
		pthread_create(&threads[i], NULL, work, NULL);
		usleep(100);
	}
	sigwaitinfo(&start, NULL);
	pthread_barrier_wait(&go);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
