package peers;

import com.ethlo.time.ITU;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Streams over a record's JSON, decodes the five fields that the job needs, and stops at the last of them. */
final class ReadingParser {
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .build();

  static Stats parse(byte[] bytes, boolean isoTime, Stats into) {
    try (JsonParser parser = JSON.createParser(bytes)) {
      int missing = 5;
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token == JsonToken.FIELD_NAME && readField(parser, isoTime, into) && --missing == 0) break;
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    into.count = 1;
    return into;
  }

  /** Names are unique at every depth, so nested records need no path. */
  private static boolean readField(JsonParser parser, boolean isoTime, Stats into) throws IOException {
    String name = parser.currentName();
    parser.nextToken();
    switch (name) {
      case "uavId" -> into.key = parser.getText();
      case "ts" -> into.first = into.last = isoTime ? isoMillis(parser) : parser.getLongValue();
      case "speedMps" -> into.speedSum = parser.getDoubleValue();
      case "altM" -> into.altMax = parser.getDoubleValue();
      case "batteryPct" -> into.batteryMin = parser.getDoubleValue();
      default -> {
        return false;
      }
    }
    return true;
  }

  /** `Instant.parse` costs as much as the rest of the record; ITU is the usual way round it. */
  private static long isoMillis(JsonParser parser) throws IOException {
    return ITU.parseLenient(parser.getText()).toInstant().toEpochMilli();
  }
}
