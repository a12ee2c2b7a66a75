/** The percept of Wumpus-Lite. */
public abstract class TransferPercept {
    public TransferPercept(Object environment) {}

    public abstract boolean getStench();
    public abstract boolean getBreeze();
    public abstract boolean getGlitter();
    public abstract boolean getBump();
    public abstract boolean getScream();
}
