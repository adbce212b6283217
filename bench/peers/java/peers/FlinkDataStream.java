package peers;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** The job in Flink's DataStream API, with or without a first phase of aggregation. */
public final class FlinkDataStream {
  public static void main(String[] args) throws Exception {
    Settings settings = Settings.of(args);
    var env = StreamExecutionEnvironment.getExecutionEnvironment(FlinkSetup.of(settings));
    var source =
        KafkaSource.<Stats>builder()
            .setBootstrapServers(settings.brokers())
            .setTopics(settings.topic())
            .setGroupId(settings.job())
            .setValueOnlyDeserializer(new Readings(settings));
    settings.consumer().forEach(source::setProperty);
    WatermarkStrategy<Stats> watermarks =
        WatermarkStrategy.<Stats>forBoundedOutOfOrderness(Duration.ofMillis(settings.outOfOrdernessMs()))
            .withTimestampAssigner((reading, timestamp) -> reading.first);

    DataStream<Stats> readings = env.fromSource(source.build(), watermarks, "readings");
    if (settings.twoPhase()) {
      var local = new LocalAggregate(settings.slideMs(), settings.window().equals("session"));
      readings = readings.transform("local", readings.getType(), local);
    }
    OutputTag<Stats> late = new OutputTag<>("late", readings.getType());
    var windows =
        readings
            .keyBy(reading -> reading.key)
            .window(assigner(settings))
            .sideOutputLateData(late)
            .aggregate(new Sum(), new Describe());
    windows.sinkTo(sink(settings, ".windows", new WindowBytes()));
    // Only the two-phase job can carry a late record's bytes without sending every record's across the keyBy.
    if (settings.twoPhase()) windows.getSideOutput(late).sinkTo(sink(settings, ".late", new LateBytes()));
    env.execute(settings.job());
  }

  private static WindowAssigner<Object, TimeWindow> assigner(Settings settings) {
    Duration size = Duration.ofMillis(settings.sizeMs());
    return switch (settings.window()) {
      case "tumbling" -> TumblingEventTimeWindows.of(size);
      case "sliding" -> SlidingEventTimeWindows.of(size, Duration.ofMillis(settings.slideMs()));
      default -> new Sessions(settings.sizeMs());
    };
  }

  private static <T> KafkaSink<T> sink(Settings settings, String suffix, SerializationSchema<T> value) {
    String topic = settings.job() + suffix;
    var sink =
        KafkaSink.<T>builder()
            .setBootstrapServers(settings.brokers())
            .setRecordSerializer(
                KafkaRecordSerializationSchema.<T>builder().setTopic(topic).setValueSerializationSchema(value).build())
            .setDeliveryGuarantee(
                settings.exactlyOnce() ? DeliveryGuarantee.EXACTLY_ONCE : DeliveryGuarantee.AT_LEAST_ONCE)
            .setTransactionalIdPrefix(topic)
            .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING);
    settings.producer().forEach(sink::setProperty);
    return sink.build();
  }

  private static final class Readings extends AbstractDeserializationSchema<Stats> {
    private final Settings settings;
    private transient Stats reused;

    Readings(Settings settings) {
      this.settings = settings;
    }

    @Override
    public void open(InitializationContext context) {
      reused = new Stats();
    }

    @Override
    public Stats deserialize(byte[] bytes) {
      if (settings.twoPhase()) reused.raw = bytes;
      return ReadingParser.parse(bytes, settings.isoTime(), reused);
    }
  }

  private static final class WindowBytes implements SerializationSchema<byte[]> {
    @Override
    public byte[] serialize(byte[] json) {
      return json;
    }
  }

  private static final class LateBytes implements SerializationSchema<Stats> {
    @Override
    public byte[] serialize(Stats reading) {
      return reading.raw;
    }
  }

  /** Readings within one slice are less than a gap apart, so their partial result spans one session. */
  private static final class Sessions extends EventTimeSessionWindows {
    Sessions(long gapMs) {
      super(gapMs);
    }

    @Override
    public Collection<TimeWindow> assignWindows(Object element, long timestamp, WindowAssignerContext context) {
      return List.of(new TimeWindow(timestamp, ((Stats) element).last + sessionTimeout));
    }
  }

  private static final class Sum implements AggregateFunction<Stats, Stats, Stats> {
    @Override
    public Stats createAccumulator() {
      return new Stats();
    }

    @Override
    public Stats add(Stats value, Stats sum) {
      return sum.add(value);
    }

    @Override
    public Stats merge(Stats left, Stats right) {
      return left.add(right);
    }

    @Override
    public Stats getResult(Stats sum) {
      return sum;
    }
  }

  private static final class Describe implements WindowFunction<Stats, byte[], String, TimeWindow> {
    @Override
    public void apply(String key, TimeWindow window, Iterable<Stats> sums, Collector<byte[]> out) {
      out.collect(sums.iterator().next().windowJson(key, window.getStart(), window.getEnd()));
    }
  }
}
