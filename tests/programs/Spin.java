/** `Spin SECONDS [ROUNDS]` is in main;outer;inner. Few rounds leave mostly the calls. */
public class Spin {
    static long sink;
    static int rounds;

    static long inner(long x) {
        for (int i = 0; i < rounds; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
        }
        return x;
    }

    static long outer(long x) {
        return inner(x) + 1;
    }

    public static void main(String[] arguments) {
        rounds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 20000;
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        double end = threads.getCurrentThreadCpuTime() + Double.parseDouble(arguments[0]) * 1e9;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 4000000 / (rounds + 20); i++) {
                sink = outer(sink + i);
            }
        }
    }
}
