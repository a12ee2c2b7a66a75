package wumpus_shim;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.Function;

/**
 * Speaks the line protocol for a student's Java agent. The arguments are the name of the course's adapter,
 * and then the class path.
 *
 * Starting Java takes longer than most games, so one process plays world after world. Each world loads the
 * student's classes anew, which resets their static fields.
 */
public class Main {
    private static final int MAX_FRAMES = 12;

    public static void main(String[] arguments) throws Exception {
        // The protocol keeps the real streams to itself.
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        PrintStream replies = new PrintStream(System.out, true, "UTF-8");
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);

        URL[] classPath = new URL[arguments.length - 1];
        for (int i = 0; i < classPath.length; i++) {
            classPath[i] = new File(arguments[i + 1]).toURI().toURL();
        }
        ClassLoader onlyTheLibrary = ClassLoader.getSystemClassLoader().getParent();
        boolean goesOn = true;
        while (goesOn) {
            try (URLClassLoader loader = new URLClassLoader(classPath, onlyTheLibrary)) {
                // A thread that the agent has left running would disturb the next world.
                goesOn = playWorld(loader, arguments[0], requests, replies) && Thread.activeCount() == 1;
            } catch (Throwable error) {
                replies.println("error " + describe(error));
                goesOn = false;
            }
            if (goesOn) {
                replies.println("ready");
            }
        }
        Runtime.getRuntime().halt(0);
    }

    /** Answers percepts until the world is closed. Returns false if the input ends first. */
    @SuppressWarnings("unchecked")
    private static boolean playWorld(ClassLoader loader, String adapter, BufferedReader requests, PrintStream replies)
            throws Exception {
        Function<boolean[], String> agent = null;
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words = line.split(" ");
            if (words[0].equals("close")) {
                return true;
            }
            if (words[0].equals("start")) {
                System.setProperty("wumpus.seed", words[2].substring("seed=".length()));
            }
            if (words[0].equals("percept")) {
                if (agent == null) {
                    agent = (Function<boolean[], String>) loader.loadClass(adapter).getConstructor().newInstance();
                }
                boolean[] senses = new boolean[5];
                for (int i = 0; i < senses.length; i++) {
                    senses[i] = words[i + 1].equals("1");
                }
                replies.println(agent.apply(senses));
            }
        }
        return false;
    }

    /** The first cause of an error, and then its frames in the student's files, with tabs between them. */
    private static String describe(Throwable error) {
        while (error.getCause() != null) {
            error = error.getCause();
        }
        String message = error.toString().replaceAll("\\s+", " ");
        StringBuilder text = new StringBuilder(message.substring(0, Math.min(message.length(), 500)));
        int nFrames = 0;
        for (StackTraceElement frame : error.getStackTrace()) {
            boolean isOthers = frame.getClassName().matches("(java|javax|jdk|sun|wumpus_shim)\\..*|.*ShimAdapter.*");
            if (!isOthers && nFrames++ < MAX_FRAMES) {
                text.append("\t").append(frame.getFileName()).append(", line ").append(frame.getLineNumber());
                text.append(", in ").append(frame.getMethodName());
            }
        }
        return text.toString();
    }
}
