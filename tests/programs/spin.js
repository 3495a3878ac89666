// Spends SECONDS in outer;inner.
function inner(seed) {
	let x = seed;
	for (let i = 0; i < 20000; i++) {
		x ^= x << 13;
		x ^= x >>> 7;
	}
	return x;
}

function outer() {
	const end = process.cpuUsage().user + 1e6 * Number(process.argv[2]);
	let x = 1;
	while (process.cpuUsage().user < end) {
		for (let i = 0; i < 100; i++) x = inner(x + i);
	}
	return x;
}

outer();
