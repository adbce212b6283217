package peers;

import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.table.api.TableEnvironment;

/**
 * The tumbling job in Flink SQL. The table declares only the columns that the job needs, so the JSON format's streaming
 * parser skips the rest, and the planner aggregates in two phases.
 */
public final class FlinkSql {
  public static void main(String[] args) throws Exception {
    Settings settings = Settings.of(args);
    TableEnvironment tables = TableEnvironment.create(FlinkSetup.of(settings));
    String kafka =
        "'connector' = 'kafka', 'format' = 'json', 'properties.bootstrap.servers' = '%s'".formatted(settings.brokers());
    tables.executeSql(
        """
        CREATE TABLE readings (
          uavId STRING, ts BIGINT, speedMps DOUBLE, altM DOUBLE, batteryPct DOUBLE,
          eventTime AS TO_TIMESTAMP_LTZ(ts, 3),
          WATERMARK FOR eventTime AS eventTime - INTERVAL '%d' SECOND
        ) WITH (%s, %s, 'topic' = '%s', 'properties.group.id' = '%s', 'scan.startup.mode' = 'earliest-offset')
        """
            .formatted(
                settings.outOfOrdernessMs() / 1000,
                kafka,
                properties(settings.consumer()),
                settings.topic(),
                settings.job()));
    tables.executeSql(
        """
        CREATE TABLE windows (
          `key` STRING, `start` TIMESTAMP(3), `end` TIMESTAMP(3), `count` BIGINT,
          `values` ROW<speedMps ROW<`avg` DOUBLE>, altM ROW<`max` DOUBLE>, batteryPct ROW<`min` DOUBLE>>
        ) WITH (
          %s, %s, 'topic' = '%3$s.windows', 'json.timestamp-format.standard' = 'ISO-8601',
          'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = '%3$s',
          'sink.transaction-naming-strategy' = 'POOLING'
        )
        """
            .formatted(kafka, properties(settings.producer()), settings.job()));
    tables
        .executeSql(
            """
            INSERT INTO windows
            SELECT uavId, window_start, window_end, total, ROW(ROW(speed), ROW(altitude), ROW(battery))
            FROM (
              SELECT uavId, window_start, window_end,
                COUNT(*) AS total, AVG(speedMps) AS speed, MAX(altM) AS altitude, MIN(batteryPct) AS battery
              FROM TUMBLE(TABLE readings, DESCRIPTOR(eventTime), INTERVAL '%d' SECOND)
              GROUP BY uavId, window_start, window_end
            )
            """
                .formatted(settings.sizeMs() / 1000))
        .await();
  }

  private static String properties(Map<String, String> client) {
    return client.entrySet().stream()
        .map(entry -> "'properties.%s' = '%s'".formatted(entry.getKey(), entry.getValue()))
        .collect(Collectors.joining(", "));
  }
}
