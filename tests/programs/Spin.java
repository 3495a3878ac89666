/** Spends SECONDS in main;outer;inner. */
public class Spin {
    static long sink;

    static long inner(long x) {
        for (int i = 0; i < 20000; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
        }
        return x;
    }

    static long outer(long x) {
        return inner(x) + 1;
    }

    public static void main(String[] arguments) {
        var threads = java.lang.management.ManagementFactory.getThreadMXBean();
        double end = threads.getCurrentThreadCpuTime() + Double.parseDouble(arguments[0]) * 1e9;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 200; i++) {
                sink = outer(sink + i);
            }
        }
    }
}
