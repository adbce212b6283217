package peers;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;

/** The job that a peer runs, from `name=value` arguments. A session's gap is `sizeMs`. */
public record Settings(
    String brokers,
    String topic,
    String job,
    String window,
    long sizeMs,
    long slideMs,
    long outOfOrdernessMs,
    long commitMs,
    boolean isoTime,
    boolean exactlyOnce,
    boolean lowLatency,
    boolean twoPhase)
    implements Serializable {

  /** The runner suspends a peer while the others take their turns, so nothing may time out sooner than this. */
  static final String PATIENCE_MS = "900000";

  static Settings of(String[] args) {
    Map<String, String> given =
        Arrays.stream(args).map(arg -> arg.split("=", 2)).collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    return new Settings(
        given.get("brokers"),
        given.get("topic"),
        given.get("job"),
        given.get("window"),
        Long.parseLong(given.get("sizeMs")),
        Long.parseLong(given.get("slideMs")),
        Long.parseLong(given.get("outOfOrdernessMs")),
        Long.parseLong(given.get("commitMs")),
        Boolean.parseBoolean(given.get("isoTime")),
        Boolean.parseBoolean(given.get("exactlyOnce")),
        Boolean.parseBoolean(given.get("lowLatency")),
        Boolean.parseBoolean(given.get("twoPhase")));
  }

  /** Large polls and socket buffers: the usual tuning for throughput. */
  Map<String, String> consumer() {
    return Map.of(
        "isolation.level", "read_committed",
        "max.poll.records", "2000",
        "receive.buffer.bytes", "-1",
        "default.api.timeout.ms", PATIENCE_MS,
        "request.timeout.ms", PATIENCE_MS);
  }

  Map<String, String> producer() {
    return Map.of(
        "transaction.timeout.ms", PATIENCE_MS,
        "max.block.ms", PATIENCE_MS,
        "request.timeout.ms", "890000",
        "delivery.timeout.ms", PATIENCE_MS,
        "linger.ms", lowLatency ? "1" : "100",
        "batch.size", "131072");
  }
}
