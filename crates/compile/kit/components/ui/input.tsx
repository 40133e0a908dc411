import type { ComponentProps } from "react";
import { field } from "@/lib/looks";
import { styled } from "@/lib/styled";

export type InputProps = ComponentProps<"input">;

export const Input = styled("input", `${field} block h-10 file:mr-3 file:h-full file:font-semibold`);
