import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/**
 * An ordinary Flink job, which knows nothing of Slackwater: each UAV's count and highest altitude in 5 s windows, with
 * and without idleness. Its one argument is the brokers.
 */
public class UavWindows {
  private static final ObjectMapper JSON = new ObjectMapper();

  public record Reading(String uavId, long ts, double altM) {}

  private final String brokers;
  private final StreamExecutionEnvironment env =
      StreamExecutionEnvironment.getExecutionEnvironment(
          Configuration.fromMap(
              Map.of(
                  "parallelism.default", "1",
                  "rest.bind-address", "127.0.0.1",
                  "jobmanager.bind-host", "127.0.0.1",
                  "taskmanager.bind-host", "127.0.0.1")));

  private UavWindows(String brokers) {
    this.brokers = brokers;
  }

  public static void main(String[] args) throws Exception {
    WatermarkStrategy<Reading> watermarks =
        WatermarkStrategy.<Reading>forBoundedOutOfOrderness(Duration.ofSeconds(1))
            .withTimestampAssigner((reading, timestamp) -> reading.ts());
    var job = new UavWindows(args[0]);
    job.addWindows("example-uav", 1, watermarks, "example-uav.no-idleness");
    job.addWindows("example-fleet", 3, watermarks, "example-fleet.no-idleness");
    job.addWindows("example-fleet", 3, watermarks.withIdleness(Duration.ofSeconds(10)), "example-fleet.with-idleness");
    job.env.execute("uav-windows");
  }

  private void addWindows(String topic, int partitions, WatermarkStrategy<Reading> watermarks, String output) {
    KafkaSource<Reading> source =
        KafkaSource.<Reading>builder()
            .setBootstrapServers(brokers)
            // A pattern waits for its topic, so the job may start before the scenario has created it.
            .setTopicPattern(Pattern.compile(topic))
            .setProperty("partition.discovery.interval.ms", "1000")
            .setClientIdPrefix(output)
            .setValueOnlyDeserializer(new Readings())
            .build();
    KafkaSink<String> sink =
        KafkaSink.<String>builder()
            .setBootstrapServers(brokers)
            .setRecordSerializer(
                KafkaRecordSerializationSchema.<String>builder()
                    .setTopic(output)
                    .setValueSerializationSchema(new SimpleStringSchema())
                    .build())
            .build();
    env.fromSource(source, watermarks, output)
        // One subtask a partition. A spare subtask would have no records, and would hold every window back.
        .setParallelism(partitions)
        .keyBy(Reading::uavId)
        .window(TumblingEventTimeWindows.of(Duration.ofSeconds(5)))
        .apply(new Summarize())
        .sinkTo(sink);
  }

  private static class Readings extends AbstractDeserializationSchema<Reading> {
    @Override
    public Reading deserialize(byte[] bytes) throws IOException {
      JsonNode json = JSON.readTree(bytes);
      return new Reading(json.get("uavId").asText(), json.get("ts").asLong(), json.get("altM").asDouble());
    }
  }

  private static class Summarize implements WindowFunction<Reading, String, String, TimeWindow> {
    @Override
    public void apply(String uav, TimeWindow window, Iterable<Reading> readings, Collector<String> out) {
      int count = 0;
      double highest = Double.NEGATIVE_INFINITY;
      for (Reading reading : readings) {
        count++;
        highest = Math.max(highest, reading.altM());
      }
      out.collect(
          JSON.createObjectNode()
              .put("uav", uav)
              .put("windowStart", window.getStart())
              .put("windowEnd", window.getEnd())
              .put("readings", count)
              .put("highest", highest)
              .toString());
    }
  }
}
