SELECT sum(round(x * 100) + floor(y * 10)), sum(CAST(price AS DOUBLE) / CAST(quantity AS DOUBLE)) FROM t WHERE tax > 0.02;
