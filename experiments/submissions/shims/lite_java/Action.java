/** The actions of Wumpus-Lite. */
public class Action {
    public static final int START_TRIAL = 0, GO_FORWARD = 1, TURN_RIGHT = 2, TURN_LEFT = 3;
    public static final int GRAB = 4, SHOOT = 5, NO_OP = 6, END_TRIAL = 7;

    public static String printAction(int action) {
        String[] names = {"START_TRIAL", "GO_FORWARD", "TURN_RIGHT", "TURN_LEFT", "GRAB", "SHOOT", "NO_OP"};
        return action >= 0 && action < names.length ? names[action] : "END_TRIAL";
    }
}
