// What kubectl makes of a scalar. It follows go-yaml 2, which mixes YAML 1.1 with Go's own number syntax.
import { isUtf8 } from 'node:buffer';
import { toNumber } from '../object/json.ts';

/** Each gives `undefined` for a text that is not of its type. */
export const RESOLVERS = {
  null: (text: string): null | undefined => (/^(|~|null|Null|NULL)$/.test(text) ? null : undefined),
  bool: toBoolean,
  int: toInteger,
  float: toFloat,
};

function toBoolean(text: string): boolean | undefined {
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  return /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text) ? false : undefined;
}

/** No more than 64 digits count, in any base. The bound keeps a long run of digits from taking long. */
const INTEGER =
  /^([-+]?)(?:(0x)0*([\da-f]{1,16})|(0o?)0*([0-7]{1,22})|(0b)0*([01]{1,64})|(0|[1-9]\d{0,19}))$/i;

function toInteger(text: string): number | bigint | undefined {
  if (!/^[-+\d]/.test(text)) return undefined;
  // go-yaml also takes a binary number's sign after its prefix.
  const match = INTEGER.exec(text.replaceAll('_', '').replace(/^0b([-+])/, '$10b'));
  if (!match) return undefined;
  const [, sign, ...parts] = match;
  const size = BigInt(parts.join('').replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -size : size;
  const fits = value === (sign ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value));
  return fits ? toNumber(String(value)) : undefined;
}

function toFloat(text: string): number | bigint | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  if (/^\.(nan|NaN|NAN)$/.test(text)) return NaN;
  if (/^[-+]?\.(inf|Inf|INF)$/.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  // After a leading point, an underscore must stand between two digits.
  const digits = text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '');
  if (!/^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits)) return undefined;
  // One that overflows, such as the commit hash 12345e678, stays a string.
  return Number.isFinite(Number(digits)) ? toNumber(String(Number(digits))) : undefined;
}

/** The value of a scalar with a tag, or `undefined` if it does not fit the tag. Unknown tags are ignored. */
export function resolveTagged(text: string, tag: string): unknown {
  switch (/^tag:yaml\.org,2002:(.*)/.exec(tag)?.[1]) {
    case 'null':
      return RESOLVERS.null(text);
    case 'bool':
      return toBoolean(text);
    case 'int':
      return toInteger(text);
    case 'float': {
      const value = toInteger(text) ?? toFloat(text);
      return typeof value === 'bigint' ? toNumber(String(Number(value))) : value;
    }
    case 'binary': {
      const bytes = Buffer.from(text, 'base64');
      return /^[A-Za-z\d+/=\r\n]*$/.test(text) && isUtf8(bytes) ? bytes.toString() : undefined;
    }
    default:
      return text;
  }
}
