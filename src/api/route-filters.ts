// Gateway API's filters. The common ones are checked here; the route's own CRD checks the rest.
import * as z from 'zod';
import { objectName, urlPath } from './formats.ts';
import { withRules } from './rules.ts';

const headerName = z.string().min(1).max(256).describe("The header's name.");
const headers = z
  .array(z.strictObject({ name: headerName, value: z.string().min(1).max(4096).describe('Its value.') }))
  .max(16);

const headerModifier = z.strictObject({
  set: headers.optional().describe('Headers to overwrite.'),
  add: headers.optional().describe('Headers to append to.'),
  remove: z.array(headerName).max(16).optional().describe('Headers to remove.'),
});

const urlRewrite = z.strictObject({
  hostname: objectName.optional().describe('The Host header that Argo CD gets.'),
  path: z
    .strictObject({
      type: z.enum(['ReplacePrefixMatch', 'ReplaceFullPath']).describe('What is replaced.'),
      replacePrefixMatch: z.string().max(1024).optional().describe('What the matched prefix becomes.'),
      replaceFullPath: urlPath.optional().describe('What the whole path becomes.'),
    })
    .optional()
    .describe('The path that Argo CD gets.'),
});

const extensionRef = z.strictObject({
  group: z.string().max(253).describe("The object's API group, such as traefik.io."),
  kind: z.string().min(1).max(63).describe('Its kind, such as Middleware.'),
  name: objectName.describe('Its name, in this namespace.'),
});

const passedOn = z
  .looseObject({})
  .optional()
  .meta({ description: 'As in an HTTPRoute.', 'x-kubernetes-preserve-unknown-fields': true });

/** Each type of filter, with the field that holds its settings. */
const SETTINGS_FIELDS = {
  RequestHeaderModifier: 'requestHeaderModifier',
  ResponseHeaderModifier: 'responseHeaderModifier',
  URLRewrite: 'urlRewrite',
  ExtensionRef: 'extensionRef',
  RequestMirror: 'requestMirror',
  CORS: 'cors',
  ExternalAuth: 'externalAuth',
} as const;

const filter = withRules(
  z.strictObject({
    type: z
      .enum(Object.keys(SETTINGS_FIELDS) as (keyof typeof SETTINGS_FIELDS)[])
      .describe('The kind of filter.'),
    requestHeaderModifier: headerModifier.optional().describe('Changes the headers of requests.'),
    responseHeaderModifier: headerModifier
      .optional()
      .describe('Changes the headers of responses, as for HSTS.'),
    urlRewrite: urlRewrite.optional().describe('Changes the host or the path of requests.'),
    extensionRef: extensionRef
      .optional()
      .describe("A filter of the gateway's own, as for an allow-list or auth."),
    requestMirror: passedOn,
    cors: passedOn,
    externalAuth: passedOn,
  }),
  [
    {
      message: 'set the one field that is named after type',
      cel: Object.entries(SETTINGS_FIELDS)
        .map(([type, field]) => `has(self.${field}) == (self.type == '${type}')`)
        .join(' && '),
      holds: (self) =>
        Object.entries(SETTINGS_FIELDS).every(
          ([type, field]) => Boolean(self[field]) === (self.type === type),
        ),
    },
  ],
);

export const filters = z.array(filter).max(16);

export type Filter = z.infer<typeof filter>;
