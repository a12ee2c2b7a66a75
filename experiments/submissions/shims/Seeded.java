package wumpus_shim;

import java.util.Random;

/** The trial's random numbers, for a student's `new Random()` and `Math.random()`. Each world loads it anew. */
public class Seeded {
    private static final Random numbers = new Random(Long.getLong("wumpus.seed", 0));

    public static long nextSeed() {
        return numbers.nextLong();
    }

    public static double random() {
        return numbers.nextDouble();
    }
}
