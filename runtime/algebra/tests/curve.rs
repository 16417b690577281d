use ark_ec::{AffineRepr, scalar_mul::double_and_add_affine};
use ark_ff::{PrimeField, Zero};
use mpcc_abi::Element;
use mpcc_algebra::curve::exports::*;
use mpcc_algebra::curve::{Fq, Fr, G1Affine, Invalid, Point, Scalar};

const ORDER: &str = "8444461749428370424248824938781546531375899335154063827935233455917409239041";

fn parse_point(text: &str) -> Result<Point, Invalid> {
    let (x, y) = text.split_once(' ').unwrap();
    Point::parse(x.as_bytes(), y.as_bytes())
}

#[test]
fn layouts_are_those_of_the_abi() {
    assert_eq!((size_of::<Scalar>(), size_of::<Point>()), (Element::Fr.size(), Element::G1.size()));
    assert_eq!(Scalar::default().to_string(), "0");
    assert_eq!(Point::default().to_string(), "0 0");
}

#[test]
fn scalars_are_decimal_and_below_the_order() {
    let largest = mpcc_fr_sub(Scalar::default(), mpcc_fr_from_u64(1));
    assert_eq!(largest.to_string(), ORDER.replace("9041", "9040"));
    assert_eq!(Scalar::parse(largest.to_string().as_bytes()), Ok(largest));
    assert_eq!(Scalar::parse(format!("{:0>200}", 7).as_bytes()), Ok(mpcc_fr_from_u64(7)));
    for text in [ORDER, &"9".repeat(500)] {
        assert_eq!(Scalar::parse(text.as_bytes()), Err(Invalid::OutOfRange));
    }
    for text in ["", "+", "-1", "1.0", "0x10", "1_0"] {
        assert_eq!(Scalar::parse(text.as_bytes()), Err(Invalid::NotDecimal));
    }
    assert_eq!(Scalar(Fr::MODULUS.0).validate(), Err(Invalid::OutOfRange));
}

#[test]
fn points_are_checked() {
    let generator = mpcc_g1_generator();
    assert_eq!(parse_point(&generator.to_string()), Ok(generator));
    assert_eq!(parse_point("0 0"), Ok(Point::IDENTITY));
    assert_eq!(parse_point("1 1"), Err(Invalid::NotOnCurve));
    // Points of order 3 and 6.
    assert_eq!(parse_point("0 1"), Err(Invalid::OutsideSubgroup));
    assert_eq!(parse_point("2 3"), Err(Invalid::OutsideSubgroup));
    assert_eq!(Point { x: Fq::MODULUS.0, y: [0; 6] }.validate(), Err(Invalid::OutOfRange));
}

#[test]
fn the_subgroup_test_agrees_with_multiplying_by_the_order() {
    let on_curve = (-1..40).filter_map(|x| G1Affine::get_point_from_x_unchecked(Fq::from(x), true));
    for point in on_curve.flat_map(|p| [p, p.mul_by_cofactor(), (p + G1Affine::generator()).into()]) {
        let expected = double_and_add_affine(&point, Fr::MODULUS).is_zero();
        assert_eq!(Point::from(point).validate().is_ok(), expected);
    }
}

#[test]
fn the_c_functions_obey_the_field_and_group_laws() {
    let [zero, one, two, five] = [0, 1, 2, 5].map(|value| mpcc_fr_from_u64(value));
    assert_eq!(mpcc_fr_inv(zero), zero);
    assert!(mpcc_fr_eq(mpcc_fr_mul(five, mpcc_fr_inv(five)), one));
    let g = mpcc_g1_generator();
    assert!(mpcc_g1_eq(mpcc_g1_add(g, g), mpcc_g1_mul(g, two)));
    assert_eq!(mpcc_g1_add(g, mpcc_g1_neg(g)), mpcc_g1_identity());
    assert_eq!(mpcc_g1_neg(Point::IDENTITY), Point::IDENTITY);
    let (points, scalars) = ([g, Point::IDENTITY, g], [two, one, five]);
    // SAFETY: both arrays have three elements, and nothing is read for a count of zero.
    let (sum, empty) = unsafe {
        (mpcc_g1_msm(points.as_ptr(), scalars.as_ptr(), 3), mpcc_g1_msm(std::ptr::null(), std::ptr::null(), 0))
    };
    assert_eq!((sum, empty), (mpcc_g1_mul(g, mpcc_fr_add(two, five)), Point::IDENTITY));
}
