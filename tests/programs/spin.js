// `spin.js SECONDS [ROUNDS]` is in outer;inner. Few rounds leave mostly the calls.
const rounds = Number(process.argv[3] ?? 20000);

function inner(seed) {
	let x = seed;
	for (let i = 0; i < rounds; i++) {
		x ^= x << 13;
		x ^= x >>> 7;
	}
	return x;
}

function outer() {
	const end = process.cpuUsage().user + 1e6 * Number(process.argv[2]);
	let x = 1;
	while (process.cpuUsage().user < end) {
		for (let i = 0; i < 2e6 / (rounds + 20); i++) x = inner(x + i);
	}
	return x;
}

outer();
