SELECT c, a * a + b * b AS norm FROM t WHERE flag AND x + y > 1.2 ORDER BY norm DESC NULLS LAST, c LIMIT 5;
