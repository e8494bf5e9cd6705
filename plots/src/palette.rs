//! Colours that readers with any common colour blindness can tell apart.

use plotters::style::RGBColor;

pub const INK: RGBColor = RGBColor(0x1d, 0x25, 0x30);
pub const MUTED: RGBColor = RGBColor(0x66, 0x70, 0x7d);
pub const RULE: RGBColor = RGBColor(0xe3, 0xe7, 0xec);

// Okabe and Ito's.
pub const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
pub const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

/// Paul Tol's muted scheme, for up to nine categories; it repeats beyond.
pub fn category(at: usize) -> RGBColor {
    const SCHEME: [u32; 9] =
        [0x332288, 0x88ccee, 0x44aa99, 0x117733, 0x999933, 0xddcc77, 0xcc6677, 0x882255, 0xaa4499];
    let [_, red, green, blue] = SCHEME[at % SCHEME.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// Vermilion at -1, through white, to blue at 1.
pub fn diverging(share: f64) -> RGBColor {
    let RGBColor(red, green, blue) = if share < 0.0 { VERMILION } else { BLUE };
    let mix = |full: u8| (255.0 - share.abs().min(1.0) * (255.0 - f64::from(full))) as u8;
    RGBColor(mix(red), mix(green), mix(blue))
}

pub fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
