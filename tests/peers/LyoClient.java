import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import org.apache.jena.rdf.model.Model;
import org.eclipse.lyo.client.OslcClient;
import org.eclipse.lyo.trs.client.handlers.IProviderEventHandler;
import org.eclipse.lyo.trs.client.handlers.TrsProviderHandler;
import org.eclipse.lyo.trs.client.model.BaseMember;
import org.eclipse.lyo.trs.client.model.ChangeEventMessageTR;
import org.eclipse.lyo.trs.client.util.TrackedResourceClient;

/**
 * Eclipse Lyo's TRS client. For each line of its input it polls the set once, prints what Lyo tells
 * it, and then prints "done".
 */
public final class LyoClient implements IProviderEventHandler {
    private static void print(String what, URI member, Model content) {
        System.out.println(what + " " + member + " " + (content == null ? 0 : content.size()));
    }

    @Override
    public void handleBaseMember(BaseMember member) {
        print("Member", member.getUri(), member.getModel());
    }

    @Override
    public void handleChangeEvent(ChangeEventMessageTR message) {
        String kind = message.getChangeEvent().getClass().getSimpleName();
        print(kind, message.getChangeEvent().getChanged(), message.getTrackedResourceModel());
    }

    @Override
    public void rebase() {
        System.out.println("rebase");
    }

    @Override
    public void finishCycle() {}

    public static void main(String[] arguments) throws Exception {
        var client = new TrackedResourceClient(new OslcClient());
        var handler = new TrsProviderHandler(URI.create(arguments[0]), client, new LyoClient());
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        while (input.readLine() != null) {
            handler.update();
            System.out.println("done");
        }
    }
}
