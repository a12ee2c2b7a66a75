/** A Wumpus-Lite agent, as a function from the five senses to an action's name. */
public class ShimAdapter implements java.util.function.Function<boolean[], String> {
    private final AgentFunction agent = new AgentFunction();
    private boolean[] senses;

    // The simulator's own class would ask its Environment.
    private final TransferPercept percept = new TransferPercept(null) {
        public boolean getStench() { return senses[0]; }
        public boolean getBreeze() { return senses[1]; }
        public boolean getGlitter() { return senses[2]; }
        public boolean getBump() { return senses[3]; }
        public boolean getScream() { return senses[4]; }
    };

    public String apply(boolean[] senses) {
        this.senses = senses;
        int action = agent.process(percept);
        if (action == Action.GO_FORWARD) return "GO_FORWARD";
        if (action == Action.TURN_RIGHT) return "TURN_RIGHT";
        if (action == Action.TURN_LEFT) return "TURN_LEFT";
        if (action == Action.GRAB) return "GRAB";
        if (action == Action.SHOOT) return "SHOOT";
        return "NO_OP";
    }
}
