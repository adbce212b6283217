package peers;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.state.Stores;

/**
 * The tumbling job in Kafka Streams. The topic is keyed by UAV, so nothing is repartitioned; an in-memory store behind
 * the record cache writes its changelog once a commit, in a fixed binary layout.
 */
public final class Streams {
  private static final Serde<Stats> READINGS =
      Serdes.serdeFrom((topic, reading) -> null, (topic, bytes) -> ReadingParser.parse(bytes, false, new Stats()));
  private static final Serde<Stats> SUMS = Serdes.serdeFrom((topic, sum) -> pack(sum), (topic, bytes) -> unpack(bytes));

  public static void main(String[] args) {
    Settings settings = Settings.of(args);
    Duration size = Duration.ofMillis(settings.sizeMs());
    Duration grace = Duration.ofMillis(settings.outOfOrdernessMs());
    StreamsBuilder builder = new StreamsBuilder();
    builder
        .stream(
            settings.topic(),
            Consumed.with(Serdes.String(), READINGS)
                .withTimestampExtractor((record, partitionTime) -> ((Stats) record.value()).first))
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(size, grace))
        .aggregate(
            Stats::new,
            (key, reading, sum) -> sum.add(reading),
            Materialized.<String, Stats>as(Stores.inMemoryWindowStore("sums", size.plus(grace), size, false))
                .withKeySerde(Serdes.String())
                .withValueSerde(SUMS))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
        .toStream()
        .map((at, sum) -> KeyValue.pair(at.key(), sum.windowJson(at.key(), at.window().start(), at.window().end())))
        .to(settings.job() + ".windows", Produced.with(Serdes.String(), Serdes.ByteArray()));

    Properties config = new Properties();
    config.put("application.id", settings.job());
    config.put("bootstrap.servers", settings.brokers());
    config.put("processing.guarantee", StreamsConfig.EXACTLY_ONCE_V2);
    config.put("commit.interval.ms", settings.commitMs());
    config.put("statestore.cache.max.bytes", 32 << 20);
    config.put("consumer.session.timeout.ms", Settings.PATIENCE_MS);
    config.put("consumer.max.poll.interval.ms", Settings.PATIENCE_MS);
    config.put("buffered.records.per.partition", 10_000);
    settings.consumer().forEach((name, value) -> config.put(StreamsConfig.consumerPrefix(name), value));
    settings.producer().forEach((name, value) -> config.put(StreamsConfig.producerPrefix(name), value));
    new KafkaStreams(builder.build(), config).start();
  }

  private static byte[] pack(Stats sum) {
    if (sum == null) return null;
    ByteBuffer bytes = ByteBuffer.allocate(32);
    return bytes.putLong(sum.count).putDouble(sum.speedSum).putDouble(sum.altMax).putDouble(sum.batteryMin).array();
  }

  private static Stats unpack(byte[] packed) {
    if (packed == null) return null;
    ByteBuffer bytes = ByteBuffer.wrap(packed);
    Stats sum = new Stats();
    sum.count = bytes.getLong();
    sum.speedSum = bytes.getDouble();
    sum.altMax = bytes.getDouble();
    sum.batteryMin = bytes.getDouble();
    return sum;
  }
}
