import org.apache.jena.fuseki.main.FusekiServer;
import org.apache.jena.sparql.core.DatasetGraphFactory;

/** Runs Fuseki, with an empty store in memory at /store, on the loopback port that it is given. */
public final class Fuseki {
    private Fuseki() {}

    public static void main(String[] arguments) {
        FusekiServer.create()
                .loopback(true)
                .port(Integer.parseInt(arguments[0]))
                .add("/store", DatasetGraphFactory.createTxnMem())
                .start()
                .join();
    }
}
