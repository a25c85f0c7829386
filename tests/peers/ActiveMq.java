import org.apache.activemq.broker.BrokerService;

/** Runs ActiveMQ in memory, with MQTT on the loopback port that it is given. */
public final class ActiveMq {
    private ActiveMq() {}

    public static void main(String[] arguments) throws Exception {
        BrokerService broker = new BrokerService();
        broker.setPersistent(false);
        broker.setUseJmx(false);
        broker.addConnector("mqtt://127.0.0.1:" + arguments[0]);
        broker.start();
        broker.waitUntilStopped();
    }
}
