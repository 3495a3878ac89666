// Spends a fifth of a second in main;shapes::Outer<int>::run;shapes::inner.
#include <ctime>

namespace shapes
{
volatile unsigned long sink;

[[gnu::noipa]] void inner()
{
	for (int i = 0; i < 200000; i++)
		sink = sink + 1;
}

template <typename T> struct Outer {
	[[gnu::noipa]] T run()
	{
		while (std::clock() < CLOCKS_PER_SEC / 5)
			inner();
		return 1;
	}
};
} // namespace shapes

int main()
{
	return shapes::Outer<int>().run() - 1;
}
