//! Linear forms over the mathematical integers. An operation that would overflow gives `None`.

use smallvec::SmallVec;

/// The least and greatest value of a variable or a form.
pub(super) type Bounds = (i128, i128);

/// A constant plus multiples of variables. As a row, it says that this is not negative.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Form {
    /// The variables are in order, and each has a coefficient that is not zero.
    pub terms: SmallVec<[(usize, i128); 4]>,
    pub constant: i128,
}

impl Clone for Form {
    fn clone(&self) -> Self {
        Self {
            terms: SmallVec::from_slice(&self.terms),
            constant: self.constant,
        }
    }
}

/// Multiplies, without the cost of a wide overflow check when both numbers are small.
#[inline]
pub(super) fn product(a: i128, b: i128) -> Option<i128> {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
        // Leaving room to spare means that negating a result cannot overflow.
        _ => a.checked_mul(b).filter(|&result| result != i128::MIN),
    }
}

/// Divides by a positive number, rounding down.
#[inline]
pub(super) fn floor(a: i128, b: i128) -> i128 {
    match (i64::try_from(a), i64::try_from(b)) {
        (_, Ok(1)) => a,
        (Ok(a), Ok(b)) => a.div_euclid(b).into(),
        _ => a.div_euclid(b),
    }
}

/// The greatest common divisor of the magnitudes.
pub(super) fn gcd(a: i128, b: i128) -> i128 {
    let mut a = a.unsigned_abs();
    let mut b = b.unsigned_abs();
    if a == 0 || b == 0 {
        return (a | b) as i128;
    }
    let twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 && a != 1 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    (a << twos) as i128
}

impl Form {
    pub fn constant(constant: i128) -> Self {
        let terms = SmallVec::new();
        Self { terms, constant }
    }

    pub fn variable(variable: usize) -> Self {
        let mut form = Self::default();
        form.terms.push((variable, 1));
        form
    }

    pub fn coefficient(&self, variable: usize) -> i128 {
        let term = self.terms.iter().find(|term| term.0 == variable);
        term.map_or(0, |term| term.1)
    }

    /// `a * self + b * other`.
    pub fn combine(&self, a: i128, other: &Self, b: i128) -> Option<Self> {
        let sum = |x, y| {
            let sum = product(x, a)?.checked_add(product(y, b)?);
            sum.filter(|&sum| sum != i128::MIN)
        };
        let mut result = Self::constant(sum(self.constant, other.constant)?);
        let mut left = &self.terms[..];
        let mut right = &other.terms[..];
        let head = |terms: &[(usize, i128)]| terms.first().map_or(usize::MAX, |term| term.0);
        while !left.is_empty() || !right.is_empty() {
            let variable = head(left).min(head(right));
            let take = |terms: &mut &[(usize, i128)]| {
                if head(terms) != variable {
                    return 0;
                }
                terms.split_off_first().map_or(0, |term| term.1)
            };
            match sum(take(&mut left), take(&mut right))? {
                0 => {}
                coefficient => result.terms.push((variable, coefficient)),
            }
        }
        Some(result)
    }

    /// `factor * self + constant`.
    pub fn affine(&self, factor: i128, constant: i128) -> Option<Self> {
        self.combine(factor, &Self::constant(constant), 1)
    }

    /// The row that says `self + gap <= other`.
    pub fn below(&self, other: &Self, gap: i128) -> Option<Self> {
        let mut row = other.combine(1, self, -1)?;
        row.constant = row.constant.checked_sub(gap)?;
        Some(row)
    }

    #[inline]
    pub fn bounds(&self, variables: &[Bounds]) -> Option<Bounds> {
        let mut low = self.constant;
        let mut high = self.constant;
        for &(variable, coefficient) in &self.terms {
            let (least, most) = variables[variable];
            let a = product(least, coefficient)?;
            let b = product(most, coefficient)?;
            (low, high) = (low.checked_add(a.min(b))?, high.checked_add(a.max(b))?);
        }
        Some((low, high))
    }

    pub fn value(&self, values: &[i128]) -> Option<i128> {
        let add = |sum: i128, &(variable, coefficient): &(usize, i128)| {
            sum.checked_add(product(values[variable], coefficient)?)
        };
        self.terms.iter().try_fold(self.constant, add)
    }
}
