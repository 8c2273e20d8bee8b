SELECT sum(price * (1 - discount)) FROM t
WHERE (kind = 1 AND quantity BETWEEN 1 AND 11 AND mode IN ('AIR', 'SHIP')) OR (kind = 2 AND quantity BETWEEN 10 AND 20 AND b < 50) OR (flag AND a > 990);
