/** UC Irvine's agent, as a function from the five senses to an action's name. */
public class ShimAdapter implements java.util.function.Function<boolean[], String> {
    private final MyAI agent = new MyAI();

    public String apply(boolean[] senses) {
        Enum<?> action = agent.getAction(senses[0], senses[1], senses[2], senses[3], senses[4]);
        if (action == null) {
            throw new NullPointerException("getAction returned null");
        }
        return action.name();
    }
}
