/** Of a worker or a location. A host name fits. */
export const NAME_PATTERN = '^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$';
export const NAME_RULE =
  'must be letters, digits, dots, dashes and underscores, start with a letter or digit, and be at most 63 long';
